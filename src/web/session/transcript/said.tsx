import { type ReactNode, useCallback } from 'react';
import type { Item } from '../../../contract/index.ts';
import { hrefOf, useRoute } from '../../shell/route.ts';
import { faultText, Unread } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { AgentLink } from '../agents/agent-bar.tsx';
import { usePane } from '../pane.ts';
import { Fold } from '../text/fold.tsx';
import { Markdown } from '../text/markdown.tsx';
import { inPieces } from '../text/pieces.tsx';
import { ScrollingPre } from '../text/scrolling-pre.tsx';
import { visible } from '../text/visible.ts';
import { Paged } from './paged.tsx';

/** An Input, a message from an agent or to one, a notice or an error. */
export function Said({ item }: { item: Item }): ReactNode {
  const { openPanel } = usePane();
  const { from, expanded, about } = item;
  const isHosts = item.type === 'notice' || item.type === 'error';
  return (
    <>
      {from && (
        <p className="hint sender">
          Message from {from.startsWith('/') ? <AgentLink actorPath={from} /> : 'a client'}
        </p>
      )}
      <Paged item={item}>
        {(text) =>
          about === 'workflow' ? (
            <div className="said workflow-end">
              <Markdown text={text} />
            </div>
          ) : (
            text && <p className="verbatim said">{inPieces(isHosts ? faultText(text) : visible(text))}</p>
          )
        }
      </Paged>
      {expanded && (
        <Fold className="aside expansion" summary="What the model got">
          <Expansion item={item} />
        </Fold>
      )}
      {(about === 'memory' || about === 'lesson') && <ReviewLink about={about} />}
      {about === 'workflow' && (
        <button
          type="button"
          className="link notice-link"
          onClick={() => openPanel('Workflows', item.actorPath)}
        >
          Show its steps
        </button>
      )}
    </>
  );
}

/** To the Project's page, where a person decides. */
function ReviewLink({ about }: { about: 'memory' | 'lesson' }): ReactNode {
  const project = usePane().branch.getSnapshot().view?.session.projectId;
  const { device } = useRoute();
  return (
    <a
      className="notice-link"
      href={hrefOf({ device, project, section: about === 'lesson' ? 'lessons' : about })}
    >
      Review it
    </a>
  );
}

function Expansion({ item }: { item: Item }): ReactNode {
  const { client, sessionId } = usePane();
  const { value, error } = useRead(
    useCallback(
      () => client.sessions.readItem(sessionId, item.id, { part: 'input' }),
      [client, sessionId, item.id],
    ),
  );
  if (!value) return <Unread error={error} />;
  return (
    <Paged item={item} part={{ name: 'input', start: value.text, isCut: value.nextOffset !== undefined }}>
      {(text) => <ScrollingPre className="verbatim">{inPieces(visible(text))}</ScrollingPre>}
    </Paged>
  );
}
