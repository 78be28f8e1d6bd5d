import * as exported from '../../src/machines/index.ts';
import { sampleWorkflow } from '../../src/testing/paths/workflow-samples.ts';

const { compileWorkflow, ...fixed } = exported;

/** Every exported machine, and one that is compiled. */
export const machines = { ...fixed, workflowMachine: compileWorkflow(sampleWorkflow) };
