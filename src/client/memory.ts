import type { Stubs } from './stubs.ts';

type Methods = Stubs['memory'];

/** The methods of `memory`, with one Project's id filled in. */
export type ProjectMemory = {
  [Name in keyof Methods]: Methods[Name] extends (projectId: string, ...rest: infer Rest) => infer Result
    ? (...rest: Rest) => Result
    : never;
};

export interface MemoryClient extends Methods {
  forProject(projectId: string): ProjectMemory;
}

export function createMemory({ memory }: Stubs): MemoryClient {
  return {
    ...memory,
    forProject: (projectId) => ({
      list: memory.list.bind(null, projectId),
      read: memory.read.bind(null, projectId),
      remember: memory.remember.bind(null, projectId),
      forget: memory.forget.bind(null, projectId),
      listProposals: memory.listProposals.bind(null, projectId),
      approveProposal: memory.approveProposal.bind(null, projectId),
      rejectProposal: memory.rejectProposal.bind(null, projectId),
    }),
  };
}
