export interface TakenOutput {
  text: string;
  /** All that was printed, including what `text` has dropped. */
  printedBytes: number;
}

/** Room for the line that says what was dropped. */
const markBytes = 64;

/** Output in bounded memory: its start and its end, at most `limitBytes` of UTF-8 together. */
export class Output {
  private bytes = Buffer.alloc(0);
  private length = 0;
  private printedBytes = 0;
  private readonly half: number;

  constructor(private readonly limitBytes: number) {
    this.half = Math.floor((limitBytes - markBytes) / 2);
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  append(text: string): void {
    const size = Buffer.byteLength(text);
    // The middle is dropped in large steps, so that each byte is moved once at most.
    if (this.length + size > this.half * 3 && this.length > this.half * 2) {
      this.bytes.copyWithin(this.half, this.length - this.half, this.length);
      this.length = this.half * 2;
    }
    if (this.length + size > this.bytes.length) {
      const roomy = Math.max(this.length + size, Math.min(this.bytes.length * 4, this.half * 3));
      this.bytes = Buffer.concat([this.bytes.subarray(0, this.length)], roomy);
    }
    this.length += this.bytes.write(text, this.length);
    this.printedBytes += size;
  }

  /** Hands over what has come since the last time, and frees it. */
  take(): TakenOutput {
    const { length, printedBytes } = this;
    const bytes = this.bytes.subarray(0, length);
    this.bytes = Buffer.alloc(0);
    this.length = this.printedBytes = 0;
    if (length === printedBytes && length <= this.limitBytes) return { text: bytes.toString(), printedBytes };

    const continuesCharacter = (index: number): boolean => (bytes[index] ?? 0) >> 6 === 0b10;
    let [headEnd, tailStart] = [this.half - 1, length - this.half];
    while (continuesCharacter(headEnd)) headEnd--;
    while (continuesCharacter(tailStart)) tailStart++;
    const mark = `\n[… ${printedBytes - headEnd - (length - tailStart)} bytes dropped …]\n`;
    return {
      text: bytes.toString('utf8', 0, headEnd) + mark + bytes.toString('utf8', tailStart),
      printedBytes,
    };
  }
}
