import type { LogEvent } from '../../model/event.ts';
import { fold } from '../../model/lenient.ts';
import { mentions, ownChatOf } from '../../rules/chats.ts';
import { restOfKey } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';

/** The session whose events are wanted. */
export interface Subject {
  /** False for nearly every other line, without parsing it. */
  mayBeIn(stored: string): boolean;
  /** The event, under the session's key, if it is about the session. */
  claim(event: LogEvent): LogEvent | undefined;
}

const TRACE = /"traceId":"(\w+)"/;

const asStored = (text: string): string => fold(JSON.stringify(text).slice(1, -1));

/** OpenClaw names a session by its key in any case, by its id alone, by its chat, or for hooks and jobs by the key's rest. */
export function subjectOf({ sessions }: Installation, sessionKey: string): Subject {
  const session = sessions.find(({ key }) => key === sessionKey);
  const { sessionId, usageFamilySessionIds = [] } = session?.row ?? {};
  const peer = session && ownChatOf(session)?.peer;
  const rest = restOfKey(sessionKey);
  const keys = (/^(hook|cron):/.test(rest) ? [sessionKey, rest] : [sessionKey]).map(fold);
  const ids = sessionId ? [sessionId, ...usageFamilySessionIds] : [];
  const needles = [...keys, ...ids, ...(peer ? [peer] : [])].map(asStored);
  // A failed run's own lines name no session, but share their trace with one that does.
  const traces = new Set<string | null | undefined>();
  return {
    mayBeIn(stored) {
      const folded = stored.toLowerCase();
      return needles.some((needle) => folded.includes(needle)) || traces.has(TRACE.exec(stored)?.[1]);
    },
    claim(event) {
      const namesChat = peer !== undefined && mentions(`${event.message} ${JSON.stringify(event.fields)}`, peer);
      const isOwn =
        event.sessionKey === null
          ? ids.includes(`${event.sessionId}`) || namesChat
          : keys.includes(fold(event.sessionKey));
      if (isOwn && event.trace_id) traces.add(event.trace_id);
      const isInTrace = event.sessionKey === null && event.sessionId === undefined && traces.has(event.trace_id);
      return isOwn || isInTrace ? { ...event, sessionKey } : undefined;
    },
  };
}
