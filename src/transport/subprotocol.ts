/** The WebSocket subprotocol that the Host answers with. */
export const subprotocol = 'troupe';

/** A browser can't set a header on a WebSocket, so it offers its token as a second subprotocol. */
export const tokenPrefix = 'troupe.token.';
