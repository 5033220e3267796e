import path from 'node:path';
import { identityOf, membersOf } from '../../../rules/identity-links.ts';
import { kindOf } from '../../../rules/keys.ts';
import { remedyFor } from '../../routes/remedy.ts';
import { senderList } from '../../routes/senders.ts';
import { type SessionCheck, spotOf } from '../check.ts';

export const crossTalk: SessionCheck = ({ installation, session, senders }) => {
  const [first] = senders;
  if (!first || senders.length < 2 || kindOf(session.key, session.row) !== 'main') return undefined;
  const members = membersOf(installation.config.settings);
  const stranger = senders.find((sender) => identityOf(sender, members) !== identityOf(first, members));
  if (!stranger) return undefined;
  const recorded = senders.filter(({ inferredFrom }) => !inferredFrom);
  const isRecorded = new Set(recorded.map((sender) => identityOf(sender, members))).size > 1;
  const { cause, fix, snippet, setting } = remedyFor(installation, session, senders);
  const place = setting === undefined ? undefined : installation.config.locate(setting);
  const where = place?.line ? ` (${path.basename(place.file)}:${place.line})` : '';
  return {
    code: 'cross-talk',
    severity: isRecorded ? 'error' : 'warning',
    message: `${senderList(senders)} share this context${isRecorded ? '' : ' (inferred)'}: ${cause}${where}.`,
    fix,
    snippet,
    ...spotOf(stranger.first),
  };
};
