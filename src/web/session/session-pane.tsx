export const SessionPane = (_: {
  client: unknown;
  sessionId: string;
  onOpenSession(id: string): void;
  focusItemId?: string;
}): null => null;
