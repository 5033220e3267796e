import { Failure } from './errors.ts';
import { t } from './language.ts';

// What a later release stores in a form that is not known here is neither damage nor nothing.

export const NEWER = 'newer-schema';
export const NEWER_WORDS = t`newer than this clawscope`;

export const newerForm = (what: string, missing: string): Failure =>
  new Failure(NEWER, t`${what} in a form ${NEWER_WORDS}, so ${missing}.`, t`Update clawscope.`);

/** Stands in for the text of an entry that is stored in such a form. */
export const NEWER_LINE = t`(an entry in a form ${NEWER_WORDS})`;

export const newerEntries = (sessionKey = t`A session`): Failure =>
  newerForm(t`${sessionKey} has entries`, t`what they say is missing`);

/** The entries that can be a branch's tip. */
export const TREE_TYPES = new Set([
  'message',
  'compaction',
  'reset',
  'custom',
  'custom_message',
  'branch_summary',
  'model_change',
  'thinking_level_change',
  'label',
  'session_info',
  'leaf',
]);

export const isOfUnknownType = ({ type }: { type: string }): boolean => type !== 'session' && !TREE_TYPES.has(type);

export const unknownTypeNote = (type: string): string =>
  t`Entries of the type ${JSON.stringify(type.slice(0, 60))} are ${NEWER_WORDS}, and were passed over.`;
