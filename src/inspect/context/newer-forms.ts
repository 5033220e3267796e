import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { isOfUnknownType, NEWER_WORDS, unknownTypeNote } from '../../model/newer.ts';
import { markerIn } from '../../rules/pruning/markers.ts';

function newerFormIn(entry: Entry): string | [] {
  if (isOfUnknownType(entry)) return unknownTypeNote(entry.type);
  const { isVoid, hasUnknownFields } = markerIn(entry) ?? {};
  if (isVoid || hasUnknownFields) return t`A record of pruning is ${NEWER_WORDS}, so what it cut may count as whole.`;
  const sent = entry.message?.__openclaw?.modelPromptProjection;
  return sent && sent.version !== 1
    ? t`A record of the text that was sent is ${NEWER_WORDS}, so the stored text stands in.`
    : [];
}

/** A sentence for each kind of entry that may shape the request in a way that is not known. */
export const newerFormsIn = (branch: readonly Entry[]): string[] =>
  [...new Set(branch.flatMap(newerFormIn))].slice(0, 3);
