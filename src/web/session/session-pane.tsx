import { useSelector } from '@xstate/react';
import { type DragEvent, type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import { outOfReach } from '../../client/away.ts';
import type { ProductClient } from '../../client/index.ts';
import { isAgentAtWork } from '../../contract/agent.ts';
import { continuableRun } from '../../contract/continuable.ts';
import { messageOf } from '../../contract/errors.ts';
import { oneLine } from '../../contract/text.ts';
import { isSecondClick } from '../ui/second-click.ts';
import { isTouch } from '../ui/touch.ts';
import { AgentBar, WorkflowAbsence } from './agents/agent-bar.tsx';
import { draftOf } from './editor/draft.ts';
import { Editor } from './editor/editor.tsx';
import { attach } from './editor/images.ts';
import { Queue } from './editor/queue.tsx';
import { settleEarlier } from './editor/sending.ts';
import { Links } from './links.tsx';
import { type Pane, PaneContext } from './pane.ts';
import { PanelButtons, SidePanel } from './panels/panels.tsx';
import { Waiting } from './prompts/waiting.tsx';
import { StatusLine } from './status-line.tsx';
import { visible } from './text/visible.ts';
import { latestTodos, Todos } from './todos.tsx';
import { Branch } from './transcript/branch.ts';
import { Transcript } from './transcript/transcript.tsx';
import { RestoreResult } from './undo/report.tsx';
import { RestoreDialog } from './undo/restore-dialog.tsx';
import type { Restored, RestoreRequest } from './undo/types.ts';
import './session.css';
import './text/text.css';
import './transcript/transcript.css';
import './editor/editor.css';
import './panels/panels.css';
import './undo/undo.css';
import { faultText } from '../ui/fault.tsx';

export interface SessionPaneProps {
  client: ProductClient;
  sessionId: string;
  onOpenSession(sessionId: string): void;
  /** An item to scroll to, however old. */
  focusItemId?: string;
}

/** One Session's conversation, prompts and editor. It fills its box. */
export function SessionPane(props: SessionPaneProps): ReactNode {
  return <OneSession key={props.sessionId} {...props} />;
}

function OneSession({ client, sessionId, onOpenSession, focusItemId }: SessionPaneProps): ReactNode {
  const [message, tell] = useState('');
  const [openPanel, setOpenPanel] = useState<string>();
  const [subject, setSubject] = useState<{ actorPath: string }>();
  const [commandCard, showCommandCard] = useState<ReactNode>();
  const [offered, offerRestore] = useState<RestoreRequest>();
  const [restored, showRestored] = useState<Restored>();
  // An undo of files alone moves no head, so the panels are told by this.
  const [restores, countRestore] = useState(0);
  const editor = useRef<HTMLTextAreaElement>(null);
  const opener = useRef(onOpenSession);
  opener.current = onOpenSession;
  const [pane] = useState(
    (): Pane => ({
      client,
      sessionId,
      branch: new Branch(client, sessionId),
      draft: draftOf(client.connectionIdentity.deviceId, sessionId),
      openSession: (id) => opener.current(id),
      openPanel(title, actorPath) {
        setSubject(actorPath ? { actorPath } : undefined);
        setOpenPanel(title);
        if (!title) pane.focusEditor();
      },
      // On a phone that would raise the keyboard over the conversation.
      focusEditor: () => isTouch() || editor.current?.focus({ preventScroll: true }),
      tell,
      showCommandCard,
      offerRestore,
      showRestored(result) {
        showRestored(result);
        countRestore((count) => count + 1);
      },
      async attempt(action) {
        if (isSecondClick()) return;
        tell('');
        await action().catch((error) => tell(faultText(error)));
      },
    }),
  );
  const { view, status, fault, items, runs, hasOlder } = useSyncExternalStore(
    pane.branch.subscribe,
    pane.branch.getSnapshot,
  );
  const isLive = useSelector(client.connection, (link) => link.matches('connected')) && status === 'live';
  const hasView = view !== undefined;

  useEffect(() => {
    const observation = pane.branch.observe();
    void pane.attempt(() => observation.then(() => settleEarlier(pane)));
    return () => void observation.then(({ close }) => close(), messageOf);
  }, [pane]);

  useEffect(() => {
    // Not from a field that someone is typing in.
    if (hasView && !document.activeElement?.matches('input, textarea')) pane.focusEditor();
  }, [pane, hasView]);

  useEffect(() => {
    if (isLive) tell((said) => (said.includes(outOfReach) ? '' : said));
  }, [isLive]);

  // The account of an undo is out of date once the Session works again.
  const isAtWork = view?.activity.runId !== undefined;
  useEffect(() => {
    if (isAtWork) showRestored(undefined);
  }, [isAtWork]);

  if (!view)
    return (
      <p className="session-pane session-absent" role="status">
        {message || 'Opening the Session…'}
      </p>
    );

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    const files = [...event.dataTransfer.files];
    if (event.type === 'drop') void pane.attempt(() => attach(pane.draft, files));
  }

  const { runId, state } = view.activity;
  const { projectId, agentOf } = view.session;
  const lastRun = view.runs.at(-1);
  const atWork = view.agents.filter(isAgentAtWork);
  const step = `${lastRun?.runId} ${lastRun?.iterations} ${state} ${runId ? '' : view.head}`;
  const panel = {
    projectId,
    rootId: agentOf?.sessionId ?? sessionId,
    agentsAtWork: atWork.filter(({ workflow }) => !workflow).length,
    workflowsAtWork: atWork.filter(({ workflow }) => workflow).length,
    isBusy: runId !== undefined,
    step: `${step} ${restores}`,
    open: openPanel,
    subject,
  };
  const isWorkflow = lastRun?.kind === 'workflow';
  const reply = items.findLast(({ type, streaming }) => type === 'assistant' && !streaming);
  return (
    <PaneContext value={pane}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the editor has a button that does the same */}
      <div className="session-pane" data-live={isLive} onDragOver={onDrag} onDrop={onDrag}>
        <div className="conversation">
          {agentOf && <AgentBar {...agentOf} />}
          {isWorkflow ? (
            <WorkflowAbsence actorPath={agentOf?.actorPath} />
          ) : (
            <Transcript
              items={items}
              runs={runs}
              hasOlder={hasOlder}
              focusItemId={focusItemId}
              continuableRunId={continuableRun(view)?.runId}
            />
          )}
          <div className="visually-hidden" aria-live="polite">
            {reply && `Reply: ${visible(oneLine(reply.text, 500))}`}
          </div>
          <div className="dock">
            <div className="toolbar">
              <StatusLine view={view} isLive={isLive} fault={fault} />
              {isLive && <Links links={view.links} />}
              <PanelButtons {...panel} />
            </div>
            <Waiting prompts={view.interactions}>
              <Todos todos={latestTodos(items)} />
              <Queue queue={view.queue} runId={state === 'stopping' ? undefined : runId} />
            </Waiting>
            {message && (
              <div className="message">
                <p className="verbatim" role="alert">
                  {visible(message)}
                </p>
                <button type="button" className="quiet" aria-label="Dismiss" onClick={() => tell('')}>
                  ✕
                </button>
              </div>
            )}
            {restored && <RestoreResult {...restored} onDismiss={() => showRestored(undefined)} />}
            {commandCard}
            {!isWorkflow && (
              <Editor
                ref={editor}
                projectId={projectId}
                runId={runId}
                isStopping={state === 'stopping'}
                settings={agentOf ? undefined : view.settings}
              />
            )}
          </div>
        </div>
        <SidePanel {...panel} />
        {offered && <RestoreDialog request={offered} onClose={() => offerRestore(undefined)} />}
      </div>
    </PaneContext>
  );
}
