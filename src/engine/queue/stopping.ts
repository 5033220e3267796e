import { type Dropped, hasWork, type Inbox, type Outcome } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import { isSuspended, readInboxes, readLease, standstillOf } from '../../storage/inbox.ts';
import { InboxFile } from '../../storage/write/inbox-file.ts';
import { logEvent } from '../event-log.ts';
import type { SessionFiles, SessionRef } from '../sessions/session-files.ts';
import { Reach } from '../tools/reach.ts';
import type { Lanes } from './lanes.ts';
import { isHandedOnBy, itemsOf, stopAll, stopHandedOn } from './queueing.ts';

/** A turn may hand on one more task as it is stopped, so the others are looked at again, as often as a chain is long. */
const MOST_SWEEPS = 5;

/** Returns once the turn that `stop` marked has ended, in whichever process it ran, with the number of messages dropped. */
async function stopIn(
  lanes: Lanes,
  root: SessionFiles,
  session: SessionRef,
  stop: (state: Inbox) => Dropped[],
): Promise<number> {
  const inbox = new InboxFile(root.installation.paths.stateDir, session);
  const [dropped, stopped] = await lanes.update(
    inbox,
    (state) => [stop(state), state.turn?.stop && state.turn.items[0].id] as const,
  );
  for (const { item, note } of dropped)
    logEvent(lanes.writer, 'message.dropped', session.key, item, { level: 'warn', message: note });
  lanes.retry(inbox);
  await lanes.until(inbox, ({ turn }) => !stopped || turn?.items[0].id !== stopped);
  return dropped.length;
}

/** Stops the sessions that this one spawned, and theirs, and whatever it handed on to others. Returns in how many. */
export async function stopDescendants(lanes: Lanes, files: SessionFiles): Promise<number> {
  const { key, installation } = files;
  const stopped = new Set<string>();
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const busy = readInboxes(installation.paths.stateDir).flatMap(({ inbox }) =>
      inbox !== 'damaged' && inbox.key !== key && hasWork(inbox) ? inbox : [],
    );
    if (busy.length === 0) break;
    const reach = await Reach.of(files);
    const stopping = busy.flatMap((inbox) => {
      const isChild = reach.ancestorsOf(inbox.key).includes(key);
      if (!isChild && !itemsOf(inbox).some((item) => isHandedOnBy(key, item))) return [];
      stopped.add(inbox.key);
      return stopIn(lanes, files, inbox, (state) => (isChild ? stopAll(state) : stopHandedOn(state, key)));
    });
    if (stopping.length === 0) break;
    await Promise.all(stopping);
  }
  return stopped.size;
}

/** Aborts the running turn, drops the messages that wait, and stops the work that came of them. */
export async function stopSession(lanes: Lanes, files: SessionFiles): Promise<Outcome> {
  const inbox = new InboxFile(files.installation.paths.stateDir, files);
  const [wasBusy, lease] = [hasWork(inbox.read()), readLease(inbox.file)];
  const dropped = wasBusy ? await stopIn(lanes, files, files, stopAll) : 0;
  const others = await stopDescendants(lanes, files);
  if (!wasBusy && others === 0) return { status: 'unchanged', note: t`Nothing was running.` };
  const sentences = [
    t`Stopped${dropped > 0 ? t`, and dropped ${counted(dropped, 'waiting message')}` : ''}.`,
    others > 0 && t`Its tasks in ${counted(others, 'other session')} were stopped too.`,
    lease && isSuspended(lease) && t`The turn was taken from process ${lease.pid}, which ${standstillOf(lease)}.`,
  ];
  return { status: 'aborted', note: sentences.filter(Boolean).join(' ') };
}
