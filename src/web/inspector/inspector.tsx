export default (_: { client: unknown; sessionId: string }): null => null;
