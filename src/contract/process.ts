/** What the next Host needs to find a command's processes again. `pid` also leads their group. */
export interface ProcessRecord {
  id: string;
  /** These three are empty for a service that belongs to the whole Host. */
  sessionId: string;
  runId: string;
  owner: string;
  pid: number;
  startTime: string;
  command: string;
  background: boolean;
  /** The Host talks to it over stdio. It is no work by itself, so it never makes the Host busy. */
  service?: boolean;
}
