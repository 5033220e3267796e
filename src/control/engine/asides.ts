import { NotFound, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { readInboxes, readLease } from '../../storage/inbox.ts';
import type { Installation } from '../../storage/installation.ts';
import { InboxFile } from '../../storage/write/inbox-file.ts';
import { assertKnownFormat } from '../../storage/write/marker.ts';
import { acknowledgeReplies } from '../../storage/write/outbox-file.ts';
import type { Access } from '../access.ts';
import { recordWrite } from '../record.ts';

// Writes that are answers themselves, and so are neither planned nor confirmed. They change no session.

function assertMayAnswer({ paths }: Installation, access: Access): void {
  if (access.via === 'none') throw new Refusal(access.code, access.reason, access.hint);
  assertKnownFormat(paths.stateDir);
}

/** Takes replies out of the outbox, and returns the ids of those that were in it. */
export async function markDelivered(
  installation: Installation,
  access: Access,
  ids: readonly string[],
): Promise<string[]> {
  assertMayAnswer(installation, access);
  const taken = await acknowledgeReplies(installation.paths.stateDir, ids, Date.now());
  if (taken.length > 0)
    recordWrite(installation, { action: 'ack', route: 'file', target: taken.join(', '), outcome: 'done' });
  return taken;
}

/** Answers the question of a turn in any process, and returns that turn's session key. */
export async function answerQuestion(
  installation: Installation,
  access: Access,
  id: string,
  isAllowed: boolean,
): Promise<string> {
  assertMayAnswer(installation, access);
  const { stateDir } = installation.paths;
  for (const { file, inbox } of readInboxes(stateDir)) {
    if (inbox === 'damaged' || inbox.turn?.question?.id !== id || !readLease(file)?.ownerAlive) continue;
    const counts = await new InboxFile(stateDir, inbox).update(({ turn }) => {
      if (turn?.question?.id !== id || turn.question.isAllowed !== undefined) return false;
      turn.question.isAllowed = isAllowed;
      return true;
    });
    if (!counts) break;
    recordWrite(installation, {
      action: isAllowed ? 'allow' : 'deny',
      route: 'engine',
      sessionKey: inbox.key,
      outcome: 'done',
    });
    return inbox.key;
  }
  throw new NotFound(
    'no-such-question',
    t`The question ${id} is not open: it was answered, or its turn is over.`,
    t`"clawscope permission" lists the open ones.`,
  );
}
