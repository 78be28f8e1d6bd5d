import type { MarkedToken, Token, Tokens } from 'marked';
import { createElement, Fragment, memo, type ReactNode, useMemo, useRef } from 'react';
import { nothingParsed, parseMore } from './blocks.ts';
import { Code } from './code.tsx';
import { visible } from './visible.ts';

/** Tokens become elements, never an HTML string, so whatever the text holds stays text. */
export function Markdown({ text, isStreaming }: { text: string; isStreaming?: boolean }): ReactNode {
  const parsed = useRef(nothingParsed);
  const { blocks } = useMemo(() => {
    // The finished text is parsed whole once, since a link's definition may come after its use.
    parsed.current = parseMore(isStreaming ? parsed.current : nothingParsed, visible(text));
    return parsed.current;
  }, [text, isStreaming]);
  return <div className="markdown">{blocks.map((token, key) => createElement(Block, { key, token }))}</div>;
}

const Block = memo(({ token }: { token: Token }): ReactNode => render(token));

/** Tokens have no identity but their place. */
function inOrder(nodes: ReactNode[]): ReactNode {
  return nodes.map((node, key) => createElement(Fragment, { key }, node));
}

function renderAll(tokens: Token[]): ReactNode {
  return inOrder(tokens.map(render));
}

function render(generic: Token): ReactNode {
  const token = generic as MarkedToken;
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'text':
      return token.tokens ? renderAll(token.tokens) : decoded(token.text);
    case 'escape':
      return token.text;
    case 'paragraph':
      return <p>{renderAll(token.tokens)}</p>;
    case 'heading':
      // The page's own headings come first.
      return createElement(`h${Math.min(token.depth + 2, 6)}`, null, renderAll(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return createElement(token.type, null, renderAll(token.tokens));
    case 'br':
    case 'hr':
      return createElement(token.type);
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{renderAll(token.items)}</ol>
      ) : (
        <ul>{renderAll(token.items)}</ul>
      );
    case 'list_item':
      return <li className={token.task ? 'task' : undefined}>{renderAll(token.tokens)}</li>;
    case 'checkbox':
      return <input type="checkbox" checked={token.checked} disabled aria-label="Done" />;
    case 'table':
      return table(token);
    case 'link':
      return link(token, renderAll(token.tokens));
    case 'image':
      return link(token, `[image: ${token.text || token.href}]`);
    case 'html':
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return generic.raw;
  }
}

function link({ href, raw }: Tokens.Link | Tokens.Image, label: ReactNode): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return raw;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): ReactNode {
  const row = (cells: Tokens.TableCell[]): ReactNode => (
    <tr>
      {inOrder(
        cells.map(({ header, align, tokens }) =>
          createElement(header ? 'th' : 'td', { 'data-align': align }, renderAll(tokens)),
        ),
      )}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div className="table" tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        <tbody>{inOrder(rows.map(row))}</tbody>
      </table>
    </div>
  );
}

/** The browser knows every entity, and is given nothing but the entity. */
function decoded(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) =>
    visible(new DOMParser().parseFromString(`<body>${entity}`, 'text/html').body.textContent),
  );
}
