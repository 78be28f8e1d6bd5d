import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { imageTypes } from '../../../contract/common.ts';
import { limits } from '../../../contract/limits.ts';

const instead = "Drag the image's file into the terminal, or name it with @.";

/** The bytes of the clipboard's image, through the system's own tool. */
export async function clipboardImage(): Promise<Buffer> {
  const bytes = await read();
  if (bytes?.length) return bytes;
  throw new Error("The clipboard holds no image. For text, use your terminal's own paste.");
}

async function read(): Promise<Buffer | undefined> {
  const { WAYLAND_DISPLAY, DISPLAY } = process.env;
  if (process.platform === 'darwin') {
    const printed = await run('osascript', '-e', 'the clipboard as «class PNGf»');
    return Buffer.from(/PNGf([\dA-F]+)/.exec(String(printed))?.[1] ?? '', 'hex');
  }
  if (WAYLAND_DISPLAY) {
    const type = bestType(await run('wl-paste', '--list-types'));
    return type ? run('wl-paste', '--no-newline', '--type', type) : undefined;
  }
  if (!DISPLAY) throw new Error(`There is no desktop here, so no clipboard to read. ${instead}`);
  const xclip = (target: string): Promise<Buffer | undefined> =>
    run('xclip', '-selection', 'clipboard', '-out', '-target', target);
  const type = bestType(await xclip('TARGETS'));
  return type ? xclip(type) : undefined;
}

function bestType(listed?: Buffer): string | undefined {
  const offered = String(listed ?? '').split('\n');
  return imageTypes.find((type) => offered.includes(type)) ?? offered.find((it) => it.startsWith('image/'));
}

/** Nothing where the tool says that the clipboard has no such thing. */
async function run(tool: string, ...args: string[]): Promise<Buffer | undefined> {
  // macOS prints two characters for a byte.
  const bounds = { timeout: limits.clipboardReadMs, maxBuffer: limits.imageBytes * 2 + 64 };
  try {
    return (await promisify(execFile)(tool, args, { encoding: 'buffer', killSignal: 'SIGKILL', ...bounds }))
      .stdout;
  } catch (error) {
    const { code, killed, stderr = '' } = Object(error);
    if (code === 'ENOENT')
      throw new Error(`Pasting an image needs ${tool}, which is not installed. ${instead}`);
    if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw new Error("The clipboard's image is too large.");
    if (/not available|nothing is copied|no selection|-1700/i.test(String(stderr))) return undefined;
    const cause = killed ? 'It did not answer.' : String(stderr).trim();
    throw new Error(`${tool} could not read the clipboard. ${cause}`);
  }
}
