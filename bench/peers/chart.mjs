import { rounded } from '../report.mjs';

const [width, rowHeight, barsFrom, longestBar] = [620, 20, 96, 400];

/** An SVG with a group of bars for each measure, each on a scale of its own from zero. */
export function chartOf(panels) {
  let y = 4;
  const marks = panels.flatMap(({ title, unit, moreIsBetter, bars }) => {
    const most = Math.max(...bars.map(({ value }) => value));
    y += rowHeight + 8;
    const heading = `<text x="16" y="${y}"><tspan font-weight="bold">${title}</tspan> (${moreIsBetter ? 'more' : 'less'} is better)</text>`;
    const rows = bars.map(({ name, value }, at) => {
      const length = Math.round((longestBar * value) / most);
      y += rowHeight;
      return [
        `<text x="16" y="${y}">${name}</text>`,
        `<rect x="${barsFrom}" y="${y - 12}" width="${length}" height="14" fill="${at ? '#b4b9c2' : '#3156c8'}"/>`,
        `<text x="${barsFrom + length + 8}" y="${y}">${rounded(value)} ${unit}</text>`,
      ].join('');
    });
    return [heading, ...rows];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${y + rowHeight}" font-family="sans-serif" font-size="13" fill="#1d2129">`,
    '<title>Troupe, OpenCode and pi, side by side</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...marks,
    '</svg>\n',
  ].join('\n');
}
