import { randomUUID } from 'node:crypto';
import { Refusal } from '../../model/errors.ts';
import { briefDuration, MINUTE, parseDuration } from '../../model/time.ts';
import { PERMISSION } from '../queue/sending.ts';
import { withDeadline } from '../turn/abort.ts';
import type { Caller } from './tool.ts';

const DEFAULT_PATIENCE_MS = 2 * MINUTE;

/** Puts the question to this process's operator and into the inbox, where any other can answer. Throws unless it is a yes. */
export async function requirePermission({ run, engine, item, signal }: Caller, text: string): Promise<void> {
  const { files } = run;
  const written = files.installation.config.settings.session?.sendPolicy?.permissionTimeout;
  const patienceMs = (written === undefined ? undefined : parseDuration(written)) ?? DEFAULT_PATIENCE_MS;
  const question = { id: randomUUID().slice(0, 8), text, expiresAt: Date.now() + patienceMs };
  const settled = new AbortController();
  files.log('permission.asked', item, { id: question.id });
  const isAllowed = await run.whileWaiting(() =>
    withDeadline(signal, patienceMs, async (patience) => {
      const elsewhere = run.ask(question, AbortSignal.any([patience, settled.signal]));
      const here = engine.host.ask(text, settled.signal).then((answer) => answer ?? elsewhere);
      try {
        return await Promise.race([here, elsewhere]);
      } finally {
        settled.abort();
        await elsewhere;
      }
    }),
  );
  files.log('permission.answered', item, { id: question.id, isAllowed: isAllowed ?? null });
  signal.throwIfAborted();
  if (isAllowed) return;
  const why = isAllowed === false ? 'did not agree' : `did not answer within ${briefDuration(patienceMs)}`;
  throw new Refusal('not-permitted', `The operator ${why}, and ${PERMISSION} is set.`, 'Nothing was sent.');
}
