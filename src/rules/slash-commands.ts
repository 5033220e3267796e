import type { Settings } from '../config/schema.ts';
import { BadInput } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { fold, own } from '../model/lenient.ts';
import { DROP_POLICIES, QUEUE_MODES } from '../model/queue.ts';
import type { Row } from '../model/session.ts';
import { parseDuration } from '../model/time.ts';
import { dropPolicyNamed, queueModeNamed } from './queue.ts';
import { matchResetTrigger, resetTriggers } from './reset.ts';

type Overrides = Partial<Row>;

export type SlashCommand =
  | { name: 'reset'; trigger: string; rest: string }
  | { name: 'compact'; instructions: string }
  | { name: 'status' }
  | { name: 'stop' }
  /** Without a patch, it only asks for the setting. A gateway may know a word that is a `mistake` here. */
  | { name: 'queue' | 'send'; patch?: Overrides; warning?: string; mistake?: BadInput };

interface OfferedCommand {
  value: string;
  detail?: string;
}

const NO_QUEUE_OVERRIDES = {
  queueMode: undefined,
  queueDebounceMs: undefined,
  queueCap: undefined,
  queueDrop: undefined,
};
const SEND_WORDS = { on: 'allow', allow: 'allow', off: 'deny', deny: 'deny', inherit: undefined };

const RESET_DETAIL = t`start a new transcript; the rest of the line is sent to it`;
const OFFERED: readonly OfferedCommand[] = [
  { value: '/compact', detail: t`summarise older turns; the rest of the line guides the summary` },
  { value: '/status', detail: t`model, tokens and queue` },
  { value: '/stop', detail: t`abort the running turn` },
  { value: '/queue', detail: t`collect, steer, followup, steer-backlog or interrupt; debounce:2s cap:5 drop:old` },
  { value: '/send', detail: t`on, off or inherit` },
];
const OFFERED_WITH_ARGUMENTS: readonly OfferedCommand[] = [
  ...['on', 'off', 'inherit'].map((word) => `/send ${word}`),
  ...[...QUEUE_MODES, 'default'].map((word) => `/queue ${word}`),
].map((value) => ({ value }));

function queueOption(word: string): Overrides | undefined {
  if (['default', 'reset', 'inherit'].includes(word)) return NO_QUEUE_OVERRIDES;
  const [name, value = ''] = word.split(/[:=]/);
  const [queueMode, queueDebounceMs, queueDrop] = [
    queueModeNamed(word),
    parseDuration(value, 1),
    dropPolicyNamed(value),
  ];
  if (queueMode) return { queueMode };
  if (name === 'debounce' && queueDebounceMs !== undefined) return { queueDebounceMs };
  if (name === 'cap' && /^[1-9]\d{0,5}$/.test(value)) return { queueCap: Number(value) };
  return name === 'drop' && queueDrop ? { queueDrop } : undefined;
}

const mistaken = (name: 'queue' | 'send', word: string, hint: string): SlashCommand => ({
  name,
  mistake: new BadInput('bad-command', t`/${name} does not know "${word}".`, hint),
});

function queueCommand(rest: string): SlashCommand {
  const words = fold(rest).split(/\s+/).filter(Boolean);
  const unknown = words.find((word) => !queueOption(word));
  if (unknown !== undefined) {
    const hint = t`It takes ${QUEUE_MODES.join(', ')} or default, and debounce:2s cap:5 drop:${DROP_POLICIES.join('|')}.`;
    return mistaken('queue', unknown, hint);
  }
  return {
    name: 'queue',
    patch: words.length > 0 ? Object.assign({}, ...words.map(queueOption)) : undefined,
    warning: words.includes('queue') ? t`"queue" is a retired spelling of "steer".` : undefined,
  };
}

function sendCommand(rest: string): SlashCommand {
  if (rest === '') return { name: 'send' };
  if (!Object.hasOwn(SEND_WORDS, fold(rest))) return mistaken('send', rest, t`It takes on, off or inherit.`);
  return { name: 'send', patch: { sendPolicy: own(SEND_WORDS, fold(rest)) } };
}

/** An input method for Chinese or Japanese types `／new`, or `／ｎｅｗ`. */
export const withPlainCommand = (text: string): string =>
  text.replace(/^\s*[/／]\S*/, (word) => word.normalize('NFKC'));

/**
 * Undefined for a message, which may well start with a slash. Only the operator has `/send`, and has a bare `/new` and
 * `/reset` whatever `session.resetTriggers` says.
 */
export function parseSlashCommand(typed: string, settings: Settings, isOperator = true): SlashCommand | undefined {
  const text = withPlainCommand(typed);
  const reset = matchResetTrigger(typed, settings) ?? matchResetTrigger(text, settings);
  if (reset) return { name: 'reset', ...reset };
  const [, word, rest = ''] = /^\/([a-z]+)(?::?\s+(.*))?$/is.exec(text.trim()) ?? [];
  const name = fold(word);
  if ((name === 'new' || name === 'reset') && rest === '' && isOperator)
    return { name: 'reset', trigger: `/${name}`, rest };
  if (name === 'compact') return { name, instructions: rest };
  if (name === 'stop' || (name === 'status' && rest === '')) return { name };
  if (name === 'queue') return queueCommand(rest);
  return name === 'send' && isOperator ? sendCommand(rest) : undefined;
}

/** The commands that start with what has been typed. */
export function offeredCommands(typed: string, settings: Settings): readonly OfferedCommand[] {
  if (!typed.startsWith('/')) return [];
  const resets = resetTriggers(settings).map((value) => ({ value, detail: RESET_DETAIL }));
  const candidates = typed.includes(' ') ? OFFERED_WITH_ARGUMENTS : [...resets, ...OFFERED];
  return candidates.filter(({ value }) => value.startsWith(typed));
}

/** The start of a command's name and no more, which is a slip and not meant for the model. */
export const isHalfTyped = (text: string, settings: Settings): boolean =>
  !text.includes(' ') && offeredCommands(text, settings).length > 0 && !parseSlashCommand(text, settings);

/** Its answer goes to the operator, and not into the history. */
export const isAnsweredAside = (command: SlashCommand | undefined): boolean =>
  command?.name === 'status' || command?.name === 'queue' || command?.name === 'send';

export const changesHistory = (command: SlashCommand | undefined): boolean =>
  command !== undefined && !isAnsweredAside(command);
