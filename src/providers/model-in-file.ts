// The `model` of an agent's or a command's file, which may have been written for another product and another vendor.
import { aliases } from './built-in.ts';
import type { Provider } from './catalog.ts';

export interface ModelInFile {
  /** Set only where the work moves to another provider. */
  provider?: string;
  /** Unset where the Session's model does the work. */
  model?: string;
  /** For people, where another model does the work than the one that the file asks for. */
  notice?: string;
}

export interface ModelPlace {
  /** The Session's. */
  provider: Provider;
  model: string | undefined;
  /** Whether the user has another provider of that name, ready to be called. */
  isSetUp(provider: string): boolean;
  /** The file is the user's own, or its Project is trusted, so it may send the work to another provider. */
  isTrusted: boolean;
}

/** What Claude Code's aliases stand for. */
const newest: Record<string, string | undefined> = {
  haiku: '5-5',
  sonnet: '5-5',
  opus: '5-5',
  fable: '5-1',
};

/** OpenCode's names for providers, where they are not ours. */
const providerNames: Record<string, string | undefined> = {
  'amazon-bedrock': 'bedrock',
  'google-vertex': 'vertex',
  'google-vertex-anthropic': 'vertex',
  lmstudio: 'lm-studio',
  moonshotai: 'kimi-intl',
  zhipuai: 'zhipu',
  'zai-coding-plan': 'zai-coding',
  opencode: 'opencode',
  'github-copilot': 'github-copilot',
};

/** Whose closed model a name is. No other vendor serves it under that name. */
function makerOf(model = ''): string | undefined {
  const maker = /(?:^|[./])(claude|gemini|grok|gpt(?!-oss)|o(?=\d))[-\d]/i.exec(model)?.[1]?.toLowerCase();
  return maker === 'o' ? 'gpt' : maker;
}

/** A name that says nothing of its vendor, such as `small`, is sent as it is. */
export function modelInFile(written: string, place: ModelPlace): ModelInFile {
  const { provider, model: usual } = place;
  const name = written.trim().replace(/\[1m\]$/i, '');
  if (/^(inherit|default|)$/i.test(name) || name === usual) return {};
  if (provider.server?.offered.models?.includes(name)) return { model: name };
  const instead = (model: string | undefined, why: string): ModelInFile => ({
    ...(model && { model }),
    notice: `Its file asks for the model ${written}, ${why}, so it uses ${model ?? usual ?? "the Session's model"}.`,
  });
  const lacked = `which ${provider.name} is not known to have`;
  // An outside agent chooses for itself.
  if (provider.launch) return instead(undefined, lacked);

  const family = /^(haiku|sonnet|opus|fable)(?:plan)?$/i.exec(name)?.[1]?.toLowerCase();
  if (family) {
    const model = claudeOf(family, place);
    return model ? { model } : instead(undefined, lacked);
  }

  const [, prefix = '', rest = name] = /^([^/:]+)\/(.+)$/.exec(name) ?? [];
  const named = Object.hasOwn(providerNames, prefix) ? (providerNames[prefix] as string) : prefix;
  const isOwnPrefix = aliases[provider.name]?.modelPrefixes?.includes(prefix) ?? false;
  if (named === provider.name) return { model: isOwnPrefix && !rest.includes('/') ? name : rest };
  const isSetUp = named !== '' && !isOwnPrefix && place.isSetUp(named);
  if (isSetUp && place.isTrusted) return { provider: named, model: rest };
  const why = isSetUp ? 'of another provider, which only a trusted Project may choose' : lacked;

  const maker = makerOf(rest);
  if (maker === 'claude') {
    // Each cloud and gateway spells Claude's names in its own way.
    const start = (model = ''): string => model.slice(0, model.indexOf('claude'));
    const own = isOwnPrefix ? name : rest;
    const isSpelledSo = provider.name !== 'openrouter' || !/\d-\d/.test(own);
    if (makerOf(usual) === maker && start(own) === start(usual) && isSpelledSo) return { model: own };
    if (isOwnPrefix && provider.name === 'openrouter' && isSpelledSo) return { model: name };
    return instead(claudeOf(/haiku|sonnet|opus|fable/.exec(rest)?.[0] ?? '', place), why);
  }
  if (isOwnPrefix && (!maker || provider.name === 'openrouter')) return { model: name };
  if (maker) {
    const isServed = [usual, provider.model].some((it) => makerOf(it) === maker && !it?.includes('/'));
    return isServed ? { model: rest } : instead(undefined, why);
  }
  const isOthers = isSetUp || Object.hasOwn(aliases, named) || Object.hasOwn(providerNames, prefix);
  return isOthers ? instead(undefined, why) : { model: name };
}

/** A cloud's account, or a server at Anthropic's address, is known to have Claude only if the Session uses it. */
function claudeOf(family: string, { provider, model = '' }: ModelPlace): string | undefined {
  const version = newest[family];
  if (!version) return undefined;
  if (makerOf(model) === 'claude' && model.includes(family)) return model;
  if (provider.name === 'openrouter') return `anthropic/claude-${family}-${version.replace('-', '.')}`;
  const start = /^((?:[\w-]+\.)*)claude-/.exec(model)?.[1];
  const isKnown = ['anthropic', 'bedrock', 'vertex'].includes(provider.protocol ?? '');
  return isKnown && start !== undefined ? `${start}claude-${family}-${version}` : undefined;
}
