// A user's code, which is compiled against the installed declarations. `browser.ts` has the rest.
import { createSshProxyTransport, ensureClient, fileCache, readClientExits } from 'troupe/client';
import { createEmbeddedTransport, createHost, type Extension } from 'troupe/host';
import { createTestHost } from 'troupe/testing';

const extension: Extension = { hooks: { 'tool:before': ({ name }) => ({ block: name === 'bash' }) } };
createEmbeddedTransport(await createHost({ hooks: extension.hooks, config: { sandbox: 'required' } }));

const host = await createTestHost({ script: [{ text: 'Hello' }] });
export const title: string = await host.until((view) => view.session.title);
// @ts-expect-error A reply has no such field.
host.model.script({ txt: 'Hello' });

export const { pid } = await (await ensureClient()).host.status();
export const onNode = [createSshProxyTransport, fileCache, readClientExits];
