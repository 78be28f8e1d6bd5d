import type { Project } from '../../../contract/session.ts';
import {
  dropToolGrants,
  projectsWithServerGrants,
  serverEntriesKey,
  serverEntryRows,
} from '../../../store/server-grants.ts';
import type { HostCore } from '../../core.ts';
import type { Declared } from './declared.ts';
import { prefixOf } from './names.ts';

/** A digest of each of a Project's entries as it was last seen, by the server's name. */
type Entries = Map<string, { digest: string; isSessions: boolean }>;

/** A grant names a server's tools, and is meant for the entry that had that name. It goes when that entry does. */
export class ServerGrants {
  readonly #entries = new Map<string, Entries>();
  /** No Run may go on before the grants that another has found to be stale are gone. */
  #dropping: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: HostCore,
    private readonly declaredIn: (project: Project) => Promise<Declared[]>,
  ) {}

  async start(): Promise<void> {
    const { read } = this.host.services.store;
    for (const { projectId, entries } of await serverEntryRows(read))
      this.#entries.set(projectId, new Map(JSON.parse(entries)));
    await this.followAll();
  }

  /** Every Project that has such a grant. */
  async followAll(): Promise<void> {
    const { store } = this.host.services;
    await store.settled();
    for (const project of await projectsWithServerGrants(store.read)) {
      let declared: Declared[];
      try {
        declared = await this.declaredIn(project);
      } catch {
        // While the config is broken nothing runs.
        return;
      }
      // The first release noted no entries, so its grants are taken to be for those that are there now.
      const isFirst = !this.#entries.has(project.projectId);
      await (isFirst
        ? this.#store(project.projectId, declared, this.#read(declared))
        : this.follow(project, declared));
    }
  }

  /** Call it before these servers' tools are offered. */
  follow({ projectId }: Project, declared: Declared[]): Promise<void> {
    const [before, now] = [this.#entries.get(projectId) ?? new Map(), this.#read(declared)];
    const same = declared.filter(({ name }) => before.get(name)?.digest === now.get(name)?.digest);
    // An editor's server is absent wherever that editor is, which is no removal.
    const away = [...before].filter(([name, { isSessions }]) => isSessions && !now.has(name));
    if (same.length === now.size && same.length + away.length === before.size) return this.#dropping;
    const kept = [...same, ...away.map(([name]) => ({ name }))];
    return this.#store(projectId, kept, new Map([...away, ...now]));
  }

  /** For a grant that came after its entry had changed. */
  drop(projectId: string, outdated: Declared[]): Promise<void> {
    const entries = this.#entries.get(projectId) ?? new Map();
    const kept = [...entries.keys()].filter((name) => !outdated.some((it) => it.name === name));
    return this.#store(
      projectId,
      kept.map((name) => ({ name })),
      entries,
    );
  }

  #read(declared: Declared[]): Entries {
    const { trust } = this.host.environment;
    return new Map(
      declared.map(({ name, source, entry }) => [
        name,
        { digest: trust.seal([source, entry]), isSessions: source === 'session' },
      ]),
    );
  }

  /** Drops the Project's grants for all servers but `kept`, in the commit that notes the entries. */
  #store(projectId: string, kept: { name: string }[], entries: Entries): Promise<void> {
    const { store } = this.host.services;
    const before = this.#entries.get(projectId) ?? new Map();
    this.#entries.set(projectId, entries);
    const prefixes = kept.map(({ name }) => prefixOf(name));
    const row = { key: serverEntriesKey(projectId), value: JSON.stringify([...entries]) };
    const { done } = dropToolGrants(store.batch, projectId, prefixes).put('meta', row);
    // The next look then tries again.
    this.#dropping = done.catch(() => void this.#entries.set(projectId, before));
    return done;
  }
}
