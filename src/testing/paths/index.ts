// `troupe/testing/paths`: for tests of screens. It loads no Host, and nothing that it reaches may import a Node module.
export { type Path, type Step, statePaths, transitionPaths } from './paths.ts';
export type { Samples } from './sample.ts';
export { samplesOf } from './samples.ts';
export { type StandIn, standIn } from './stand-in.ts';
