/** People leave the scheme out. A number or a name with no dot is near, where servers seldom have TLS. */
export function wholeAddress(typed: string): string {
  const text = typed.trim();
  const isNear = /^([\d.]+|\[.*\]|[\w-]+(\.local)?)(:|\/|$)/.test(text);
  const whole = text.includes('://') ? text : `${isNear ? 'http' : 'https'}://${text}`;
  if (/^https?:\/\/\S+$/i.test(whole) && URL.canParse(whole)) return whole;
  throw new Error('That is no address. Write one such as http://127.0.0.1:8080.');
}
