export type { ModelRequest } from '../contract/model.ts';
export type { TestClock } from './clock.ts';
export * from './paths/index.ts';
export type { Reply, Script, TestModel } from './scripted-model.ts';
export { createTestHost, type TestHost, type TestHostOptions } from './test-host.ts';
