import type { Settings } from '../../config/schema.ts';
import { fold } from '../../model/lenient.ts';
import { QUEUE_MODES } from '../../model/queue.ts';
import { matchResetTrigger, resetTriggers } from '../../rules/reset.ts';
import type { Suggestion } from '../input/prompt.ts';

// What the compose box knows of slash commands. The engine or the gateway carries them out.

const RESET_DETAIL = 'start a new transcript; the rest of the line is sent to it';
const COMMANDS: readonly Suggestion[] = [
  { value: '/compact', detail: 'summarise older turns; the rest of the line guides the summary' },
  { value: '/status', detail: 'model, tokens and queue' },
  { value: '/stop', detail: 'abort the running turn' },
  { value: '/queue', detail: 'collect, steer, followup, steer-backlog or interrupt; debounce:2s cap:5 drop:old' },
  { value: '/send', detail: 'on, off or inherit' },
];
const WITH_ARGUMENTS: readonly Suggestion[] = [
  ...['on', 'off', 'inherit'].map((word) => `/send ${word}`),
  ...[...QUEUE_MODES, 'default'].map((word) => `/queue ${word}`),
].map((value) => ({ value }));

export function completions(text: string, settings: Settings): readonly Suggestion[] {
  if (!text.startsWith('/')) return [];
  const resets = resetTriggers(settings).map((value) => ({ value, detail: RESET_DETAIL }));
  const candidates = text.includes(' ') ? WITH_ARGUMENTS : [...resets, ...COMMANDS];
  return candidates.filter(({ value }) => value.startsWith(text));
}

/** The start of a command's name and no more, which is a slip and not meant for the model. */
export function isHalfTyped(text: string, settings: Settings): boolean {
  const matches = text.includes(' ') ? [] : completions(text, settings);
  return matches.length > 0 && !matches.some(({ value }) => value === text);
}

/** Its answer goes to the operator, and not into the history. */
export const isAnsweredAside = (text: string): boolean => /^\/(status$|(queue|send)(:|\s|$))/.test(fold(text));

export const changesHistory = (text: string, settings: Settings): boolean =>
  matchResetTrigger(text, settings) !== undefined || /^\/(new|reset|compact|stop)\b/.test(fold(text));
