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

export interface ProcessLedger {
  /** The command begins only once this has resolved. */
  started(record: ProcessRecord): Promise<void>;
  /** Called only once all of it is verified gone. */
  ended(record: ProcessRecord): void;
}
