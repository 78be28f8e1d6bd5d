export { connectionMachine } from './connection.ts';
export { exitMachine } from './exit.ts';
export { inputMachine } from './input.ts';
export { interactionMachine } from './interaction.ts';
export { runMachine } from './run.ts';
export { sessionMachine } from './session.ts';
export { toolCallMachine } from './tool-call.ts';
export { compileWorkflow } from './workflow.ts';
