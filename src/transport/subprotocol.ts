/** The WebSocket subprotocol that the Host answers with. */
export const subprotocol = 'troupe';

/** A browser can't set a header on a WebSocket, so it offers its token as a second subprotocol. */
export const tokenPrefix = 'troupe.token.';

/** Offered alone, by a client that sends no token and has the Host prove itself. */
export const provenSubprotocol = 'troupe.proven';
