import { createElement, memo, type ReactNode } from 'react';
import type { Item } from '../../contract/index.ts';
import { Fold } from './text/fold.tsx';
import { visible } from './text/visible.ts';

interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

const signs = { pending: ['○', 'To do'], in_progress: ['▸', 'In progress'], completed: ['✓', 'Done'] };

/** The list is the input of the latest `todo_write` that the tool accepted. */
export function latestTodos(items: Item[]): Todo[] | undefined {
  const call = items.findLast(
    ({ tool }) => tool?.name === 'todo_write' && tool.status === 'completed' && !tool.isError,
  );
  return (call?.tool?.input as { todos: Todo[] } | undefined)?.todos;
}

export const Todos = memo(({ todos = [] }: { todos?: Todo[] }): ReactNode => {
  if (todos.length === 0) return null;
  const summary = (
    <>
      <b>
        Todo {todos.filter(({ status }) => status === 'completed').length}/{todos.length}
      </b>
      <span className="clipped">
        {visible(todos.find(({ status }) => status === 'in_progress')?.content ?? '')}
      </span>
    </>
  );
  return (
    <Fold className="todos" summary={summary}>
      <ul aria-label="Todo list">
        {todos.map(({ content, status }, key) =>
          createElement(
            'li',
            { key, className: status },
            <span className="sign" role="img" aria-label={signs[status][1]}>
              {signs[status][0]}
            </span>,
            visible(content),
          ),
        )}
      </ul>
    </Fold>
  );
});
