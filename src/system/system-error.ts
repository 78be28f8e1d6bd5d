/** The code of a failed system call, such as `ENOENT`, else an empty string. */
export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? '';
}
