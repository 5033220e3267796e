import type { Settings } from '../../config/schema.ts';
import type { Entry } from '../../model/entry.ts';
import type { Message } from '../../model/message.ts';
import type { Session } from '../../model/session.ts';
import type { Model } from '../model.ts';
import type { ModelUser } from '../models/choice.ts';
import type { RequestRules } from '../profiles/request.ts';
import type { Scale } from '../pruning/size.ts';

/** A message on its way from the transcript to the wire. */
export interface Pending {
  message: Message;
  entry?: Entry;
  /** `kept`: from before the last compaction. `prompt`: what this turn answers. `turn`: what has followed it. */
  age: 'kept' | 'history' | 'prompt' | 'turn';
}

export interface Setting {
  session: ModelUser & Pick<Session, 'key'>;
  branch: readonly Entry[];
  settings: Settings;
  model: Model;
  rules: RequestRules;
  scale: Scale;
  /** The user message that the transcript ended with when the prompt came. */
  unanswered?: Message;
}

/** `trimmed` and `cleared` are pruning's. `cut` is any other loss of content, and `edited` a change of form. */
export type EditKind = 'edited' | 'trimmed' | 'cleared' | 'cut' | 'dropped' | 'merged' | 'moved' | 'added';

/** One change to the message at position `at`. */
export type Edit = { at: number; reason: string } & (
  | { action: 'edited' | 'trimmed' | 'cleared' | 'cut'; message: Message }
  | { action: 'dropped' | 'merged' }
  | { action: 'moved'; after: number }
  /** Here `at` is the message that the new one follows. */
  | { action: 'added'; message: Message }
);

/** A step only says what it would change, so no change can go unattributed. */
export type Step = (messages: readonly Pending[], setting: Setting) => Edit[];

export const isHistory = ({ age }: Pending): boolean => age === 'kept' || age === 'history';

export const dropWhere = (reason: string, test: (message: Message) => boolean): Step => {
  return (messages) => messages.flatMap(({ message }, at) => (test(message) ? { at, action: 'dropped', reason } : []));
};

/** Edits every message for which `rewrite` gives another. */
export function rewriteEach(
  messages: readonly Pending[],
  action: 'edited' | 'cut',
  reason: string,
  rewrite: (pending: Pending, at: number) => Message | undefined | false,
): Edit[] {
  return messages.flatMap((pending, at) => {
    const message = rewrite(pending, at);
    return message && message !== pending.message ? { at, action, reason, message } : [];
  });
}
