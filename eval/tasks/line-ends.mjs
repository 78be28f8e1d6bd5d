const ini = (timeout) =>
  `\uFEFF; Café settings\r\n[mail]\r\ntimeout = 30\r\n\r\n[database]\r\nhost = localhost\r\ntimeout = ${timeout}\r\n`;

export default {
  prompt: "Raise the database's timeout to 90 in settings.ini. The program that reads it is fussy.",
  files: { 'settings.ini': ini(30) },
  check: `assert.equal(read('settings.ini'), ${JSON.stringify(ini(90))});`,
  solution: "sed -i.bak '7s/30/90/' settings.ini",
};
