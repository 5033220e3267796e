import { fold } from '../../../model/lenient.ts';
import { type Member, membersOf, plainId } from '../../../rules/identity-links.ts';
import type { StateCheck } from '../check.ts';

/** A bare id matches on every channel. */
const overlap = (a: Member, b: Member): boolean => !a.channel || !b.channel || a.channel === b.channel;

export const identityLinkConflict: StateCheck = ({ installation: { config } }) => {
  const earlier = new Map<string, Member[]>();
  return membersOf(config.settings).flatMap((member) => {
    const sameId = earlier.get(plainId(member.id)) ?? [];
    earlier.set(plainId(member.id), [...sameId, member]);
    const winner = sameId.find((other) => overlap(other, member));
    if (!winner || fold(winner.name) === fold(member.name)) return [];
    return {
      code: 'identity-link-conflict',
      severity: 'error',
      message: `${member.written} is listed under both "${winner.name}" and "${member.name}". The first wins, so these messages go to the session of "${winner.name}".`,
      fix: 'Remove it from the name that it does not belong to, then reset the session that it reached.',
      ...config.locate(winner.setting),
    };
  });
};
