import { t } from '../../model/language.ts';
import type { Transcript } from '../../model/source.ts';
import {
  type Blame,
  blameIn,
  holdsImage,
  holdsOversizedImage,
  POISONS,
  type Poison,
  poisonsIn,
} from '../../rules/poison.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { type Cut, entriesOf, type Placed } from './cut.ts';

const UNVERIFIED = t`No poison can be seen in the history, so the cure is unverified until the next turn.`;

export interface PoisonSearch {
  blame: Blame;
  /** In what the model is sent, whether or not it leaves with the cut. */
  seen: Set<Poison>;
  /** The entries in front of the cut that hold some, newest first. */
  carriers: Placed[];
}

/** What a model can still be sent, newest first. */
async function* liveEntries(transcript: Transcript, profile: Profile, cut: Cut): AsyncGenerator<Placed> {
  let start: string | undefined;
  for await (const placed of entriesOf(transcript, profile)) {
    const { entry, position } = placed;
    yield placed;
    const stays = position <= (cut.kept?.position ?? -1);
    if (stays && isBoundary(entry)) start ??= entry.firstKeptEntryId ?? entry.id;
    if (start !== undefined && start === entry.id) return;
  }
}

export async function searchPoison(transcript: Transcript, profile: Profile, cut: Cut): Promise<PoisonSearch> {
  const leaves = ({ position }: Placed): boolean => position > (cut.kept?.position ?? -1);
  let error = '';
  let isImageFound = false;
  for await (const placed of liveEntries(transcript, profile, cut)) {
    const { message } = placed.entry;
    error ||= (leaves(placed) && message?.errorMessage) || '';
    isImageFound ||= message !== undefined && (leaves(placed) ? holdsImage(message) : holdsOversizedImage(message));
  }
  const blamed = blameIn(error);
  // Earlier images were accepted once. They are suspects only when there is no likelier one.
  const search: PoisonSearch = {
    blame: { ...blamed, images: blamed.images && !isImageFound },
    seen: new Set(),
    carriers: [],
  };
  for await (const placed of liveEntries(transcript, profile, cut)) {
    const { type, id, message } = placed.entry;
    const poisons = message ? poisonsIn(message, leaves(placed) ? blamed : search.blame) : [];
    for (const poison of poisons) search.seen.add(poison);
    if (poisons.length > 0 && !leaves(placed)) search.carriers.push({ ...placed, entry: { type, id } });
  }
  return search;
}

/** What the question says of the poison, and the doubt that is left afterwards. */
export function verdictOn(search: PoisonSearch | undefined): { verdict: string[]; doubt?: string } {
  if (!search) return { verdict: [] };
  if (search.seen.size === 0) return { verdict: [UNVERIFIED], doubt: UNVERIFIED };
  return { verdict: [t`The poison goes too: ${[...search.seen].map((poison) => POISONS[poison]).join(t`, and `)}.`] };
}
