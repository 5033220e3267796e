import type { Settings } from '../config/schema.ts';
import { BadInput } from '../model/errors.ts';
import { fold, own } from '../model/lenient.ts';
import { DROP_POLICIES, QUEUE_MODES } from '../model/queue.ts';
import { parseDuration } from '../model/time.ts';
import { dropPolicyNamed, queueModeNamed } from '../rules/queue.ts';
import { matchResetTrigger } from '../rules/reset.ts';
import type { RowPatch } from '../storage/write/store.ts';

export type SlashCommand =
  | { name: 'reset'; trigger: string; rest: string }
  | { name: 'compact'; instructions: string }
  | { name: 'status' }
  | { name: 'stop' }
  /** Without a patch, it only asks for the setting. */
  | { name: 'queue' | 'send'; patch?: RowPatch; warning?: string };

const NO_QUEUE_OVERRIDES = {
  queueMode: undefined,
  queueDebounceMs: undefined,
  queueCap: undefined,
  queueDrop: undefined,
};
const SEND_WORDS = { on: { sendPolicy: 'allow' }, off: { sendPolicy: 'deny' }, inherit: { sendPolicy: undefined } };

function queueOption(word: string): RowPatch {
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
  if (name === 'drop' && queueDrop) return { queueDrop };
  const hint = `It takes ${QUEUE_MODES.join(', ')} or default, and debounce:2s cap:5 drop:${DROP_POLICIES.join('|')}.`;
  throw new BadInput('bad-command', `/queue does not know "${word}".`, hint);
}

function queueCommand(rest: string): SlashCommand {
  const words = fold(rest).split(/\s+/).filter(Boolean);
  return {
    name: 'queue',
    patch: words.length > 0 ? Object.assign({}, ...words.map(queueOption)) : undefined,
    warning: words.includes('queue') ? '"queue" is a retired spelling of "steer".' : undefined,
  };
}

function sendCommand(rest: string): SlashCommand {
  const patch = own<RowPatch>(SEND_WORDS, fold(rest));
  if (patch || rest === '') return { name: 'send', patch };
  throw new BadInput('bad-command', `/send does not know "${rest}".`, 'It takes on, off or inherit.');
}

/** Undefined for a message, which may well start with a slash. Only the operator has `/send`. */
export function parseSlashCommand(text: string, settings: Settings, isOperator: boolean): SlashCommand | undefined {
  const reset = matchResetTrigger(text, settings);
  if (reset) return { name: 'reset', ...reset };
  const [, word, rest = ''] = /^\/([a-z]+)(?::?\s+(.*))?$/is.exec(text.trim()) ?? [];
  const name = fold(word);
  if (name === 'compact') return { name, instructions: rest };
  if ((name === 'status' || name === 'stop') && rest === '') return { name };
  if (name === 'queue') return queueCommand(rest);
  return name === 'send' && isOperator ? sendCommand(rest) : undefined;
}
