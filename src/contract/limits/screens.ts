export const screenLimits = {
  /** The terminal UI draws again at each change of size. Past this many lines, the older are left out. */
  redrawLines: 2000,
  /** Its editor lays out the draft at each key. Past either, a paste is shown as one mark, and sent whole. */
  shownPasteLength: 4000,
  shownPasteLines: 40,
  /** A command must not wait for ever on a Host that is gone. Past it, `troupe -p` exits as unknown. */
  hostReturnMs: 10_000,
  /** A page reads its lists again at most this often, however busy the Sessions are. */
  listRefreshMs: 150,
  /** Servers and files change unannounced, so a Project's page that is in sight reads them again this often. */
  projectRefreshMs: 1000,
} as const;
