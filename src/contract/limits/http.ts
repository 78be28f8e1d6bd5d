export const httpLimits = {
  /** Each HTTP call in flight, and each event stream, is a connection to the Host. Past it: `overloaded`. */
  httpConnections: 1024,
  /** The frames of one POST are served in one go, on the Host's thread. Past it: `too_large`. */
  httpBatchFrames: 256,
} as const;
