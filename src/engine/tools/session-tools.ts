import * as z from 'zod';
import { BadInput } from '../../model/errors.ts';
import { cutAt, excerpt } from '../../model/excerpt.ts';
import type { Item } from '../../model/inbox.ts';
import { inEnglish, t } from '../../model/language.ts';
import { textOf } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import { chatOfRow } from '../../model/outbox.ts';
import { redact, redactedJson } from '../../model/secrets.ts';
import { type Row, SESSION_KINDS } from '../../model/session.ts';
import { SECOND } from '../../model/time.ts';
import { rosterOf } from '../../rules/agents.ts';
import { kindOf } from '../../rules/keys.ts';
import { stateOf } from '../../rules/lifecycle.ts';
import { SPAWN_KINDS } from '../../rules/spawn.ts';
import { engineVisibility } from '../../rules/visibility.ts';
import { walkBranch } from '../../storage/branch.ts';
import { newItem } from '../queue/queueing.ts';
import { assertMessage, assertNotEnded, checkSend, namedSession, spawnedRow } from '../queue/sending.ts';
import { SessionFiles } from '../sessions/session-files.ts';
import { withDeadline } from '../turn/abort.ts';
import { chargeTask } from './allowance.ts';
import { requirePermission } from './permission.ts';
import { Reach } from './reach.ts';
import { type Caller, defineTool } from './tool.ts';

const MESSAGE_CHARS = 4000;
const QUOTED_CHARS = 300;

const sessionKey = z.string().describe('A key from sessions_list, a label, or "main"');
const limit = z.int().min(1).max(200).default(20);
const timeoutSeconds = z
  .number()
  .min(0)
  .max(300)
  .default(30)
  .describe('How long to wait for the reply. 0 does not wait');

/** An agent's text is always a message, never a slash command. */
async function deliver(
  caller: Caller,
  target: SessionFiles,
  row: Row,
  text: string,
  seconds: number,
  first: Item[] = [],
): Promise<string> {
  const { run, engine, signal } = caller;
  assertMessage(text);
  target.assertWritable(row);
  assertNotEnded(engine.inboxOf(target).read(), row);
  const size = text.length > QUOTED_CHARS ? t` (${grouped(text.length)} characters)` : '';
  const question = t`May ${run.files.key} send this${size} to ${target.key}?\n"${excerpt(text, QUOTED_CHARS)}"`;
  const mustAsk = checkSend(target, row);
  const origin = await chargeTask(caller, first.length > 0);
  if (mustAsk) await requirePermission(caller, question);
  signal.throwIfAborted();
  const message = newItem('message', text, origin, { replyTo: chatOfRow(row) });
  const items = [...first.map((one) => ({ ...one, origin })), message];
  const { status, reply, note } = await run.whileWaiting(() =>
    withDeadline(signal, seconds * SECOND, (patience) =>
      engine.submit(target, { items, mode: seconds > 0 ? 'wait' : 'start', signal: patience }),
    ),
  );
  return JSON.stringify({ sessionKey: target.key, status, reply, note: note && inEnglish(note) });
}

export const sessionsList = defineTool(
  'sessions_list',
  'List the sessions that you may reach, newest first.',
  z.object({ kinds: z.array(z.enum(SESSION_KINDS)).optional(), limit }),
  async ({ kinds, limit: most }, { run: { files } }) => {
    const visible = (await Reach.of(files))
      .visible()
      .filter(({ key, row }) => kinds?.includes(kindOf(key, row)) ?? true);
    const sessions = visible.slice(0, most).map(({ key, row }) => ({
      key,
      kind: kindOf(key, row),
      label: row.label,
      state: stateOf(row, files.installation.config.settings, files.now()),
      updatedAt: row.updatedAt,
    }));
    return JSON.stringify({ count: visible.length, sessions });
  },
);

export const sessionsHistory = defineTool(
  'sessions_history',
  'Read the latest messages of a session, oldest first.',
  z.object({ sessionKey, limit }),
  async (input, { run: { files }, engine, signal }) => {
    const session = (await Reach.of(files)).find(input.sessionKey);
    const transcript = new SessionFiles(engine.host, session).transcript(session.row);
    const messages: object[] = [];
    for await (const { entry } of walkBranch(transcript, files.installation.profile, { signal })) {
      const { role, content, __openclaw: sender } = entry?.message ?? {};
      const text = cutAt(redact(textOf(content)), MESSAGE_CHARS);
      if (text && role !== 'toolResult' && messages.unshift({ role, from: sender?.senderName, text }) === input.limit)
        break;
    }
    return redactedJson({ sessionKey: session.key, messages });
  },
);

export const sessionsSend = defineTool(
  'sessions_send',
  "Send a message to another session, and get its reply. If that session is a chat's, the reply goes to the chat too.",
  z.object({ sessionKey, message: z.string(), timeoutSeconds }),
  async (input, caller) => {
    const { files } = caller.run;
    const session = (await Reach.of(files)).find(input.sessionKey);
    if (session.key === files.key && session.agentId === files.agentId) {
      throw new BadInput('own-session', 'That is this session.', 'Just answer.');
    }
    return deliver(
      caller,
      new SessionFiles(caller.engine.host, session),
      session.row,
      input.message,
      input.timeoutSeconds,
    );
  },
);

export const sessionsSpawn = defineTool(
  'sessions_spawn',
  'Start a child session on a task, and get its reply.',
  z.object({
    task: z.string(),
    label: z.string().optional(),
    kind: z.enum(SPAWN_KINDS).default('main'),
    agentId: z.string().optional().describe('Another agent to run it'),
    timeoutSeconds,
  }),
  async (
    { task, label = `task-${crypto.randomUUID().slice(0, 8)}`, kind, agentId, timeoutSeconds: seconds },
    caller,
  ) => {
    const { files } = caller.run;
    const { config, profile } = files.installation;
    // Where people are kept apart, no label may claim a key that someone else's task, or a real job, will want.
    const isPrivate = engineVisibility(config.settings) === 'tree';
    const name = isPrivate ? `${label}-${crypto.randomUUID().slice(0, 8)}` : label;
    const child = new SessionFiles(caller.engine.host, namedSession(agentId ?? files.agentId, kind, name, profile));
    const reach = await Reach.of(files);
    reach.assertReachable({ key: child.key, agentId: child.agentId, ancestors: [files.key] });
    if (![files.agentId, ...rosterOf(config.settings).map(({ id }) => id)].includes(child.agentId)) {
      throw new BadInput('no-such-agent', `agents.list has no agent "${agentId}".`, 'Leave agentId out.');
    }
    const row = await spawnedRow(child, kind, label, files.key);
    return deliver(caller, child, row, task, seconds, [newItem('create', '', caller.item.origin, { row })]);
  },
);
