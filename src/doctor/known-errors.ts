import type { Fault, Verdict } from '../model/fate.ts';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { ABOUT_THE_ACCOUNT, faultBesideHistory, isRefusedRequest } from '../model/provider-error.ts';

/** An error that is recognised beyond doubt. */
export interface KnownError {
  /** What it means, in a few words that can stand before the error itself. */
  gist: string;
  advice: string;
}

type Entry = [matches: RegExp | ((error: string) => boolean), gist: string, advice: string];

const ANYWHERE: Entry[] = [
  [
    /database disk image is malformed|SQLITE_CORRUPT/,
    t`a database is damaged`,
    t`A database is damaged. With the gateway stopped, run "PRAGMA integrity_check" in sqlite3 on state/openclaw.sqlite and on each agent's. REINDEX mends an index; anything else needs a backup.`,
  ],
  [
    /\bENOSPC\b|database or disk is full/,
    t`the disk is full`,
    t`The disk is full. Free some space, then restart the gateway.`,
  ],
  [
    /\bis archived\b/,
    t`the session is archived`,
    t`Restore the session in OpenClaw's session list. No message reopens it, and those it refused must be sent again.`,
  ],
  [
    /bot was blocked by the user/,
    t`they blocked the bot`,
    t`That person has blocked the bot. Nothing reaches them until they unblock it.`,
  ],
  [
    /the queue was full/,
    t`too many messages were waiting`,
    t`Nothing will run them: they must be sent again. A higher messages.queue.cap lets more wait.`,
  ],
  [/bot was kicked|bot is not a member/, t`the bot is not in that chat`, t`Add the bot to that chat again.`],
  [
    /409: Conflict.*getUpdates/,
    t`another program uses the bot`,
    t`Another program polls with the same bot token. Stop that one.`,
  ],
];

export const SEND_AGAIN = t`The reply is in the history, to send again by hand.`;

const OF_A_SEND: Entry[] = [
  [
    /message is too long|msg_too_long/i,
    t`the reply was too long`,
    t`Lower the channel's textChunkLimit, so that long replies are split. ${SEND_AGAIN}`,
  ],
  [
    /too many requests|rate.?limit/i,
    t`the chat service's rate limit`,
    t`The bot sent too much at once for the chat service. ${SEND_AGAIN}`,
  ],
  [
    /(?:\(|HTTP |status )50[0234]\b|bad gateway|service unavailable/i,
    t`the chat service failed`,
    t`The fault was the chat service's, and usually passes. ${SEND_AGAIN}`,
  ],
  [
    /\b(?:ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|EAI_AGAIN)\b|fetch failed|Network request/,
    t`the chat service was out of reach`,
    t`Check this machine's network and proxy. ${SEND_AGAIN}`,
  ],
];

const OF_A_CALL: Entry[] = [
  [
    /\b401\b|authentication[_ ](?:error|failed)|(?:invalid|incorrect|no|missing) (?:x-)?api.key|couldn't sign in/i,
    t`the model's key or login failed`,
    t`Check the provider's key or login, then try again.`,
  ],
  [
    (error) => ABOUT_THE_ACCOUNT.test(error) || /\b(402|429)\b|rate_limit/.test(error),
    t`the model's balance or limit`,
    t`Check the account's balance and limits with the provider. A fallback model would answer meanwhile.`,
  ],
  [
    (error) => faultBesideHistory(error) === 'tool',
    t`a tool was rejected`,
    t`Mend or remove the tool that it names, or its plugin or MCP server. No reset helps.`,
  ],
  [
    (error) => faultBesideHistory(error) === 'model',
    t`the model or an option was rejected`,
    t`Check the model's id and its options in the config. No reset helps.`,
  ],
  [
    isRefusedRequest,
    t`the request was rejected`,
    t`If the next turn is refused too and other sessions are answered, the history is at fault: start afresh with /new.`,
  ],
  [
    /(?:request|run|turn) (?:has )?timed? ?out/i,
    t`it timed out`,
    t`Check that the provider is reachable, or raise agents.defaults.timeoutSeconds.`,
  ],
];

/** The same status means one thing from a model's provider, and another from a chat service. */
const BY_FAULT: Partial<Record<Fault, Entry[]>> = {
  failed: [...OF_A_CALL, ...ANYWHERE],
  undelivered: [...ANYWHERE, ...OF_A_SEND],
};

export function knownError({ error = '', fault }: Pick<Verdict, 'error' | 'fault'>): KnownError | undefined {
  const entries = (fault && BY_FAULT[fault]) ?? ANYWHERE;
  const found = entries.find(([matches]) => (matches instanceof RegExp ? matches.test(error) : matches(error)));
  return found && { gist: found[1], advice: found[2] };
}

const FAULT_BY_CODE: Record<string, Fault> = { 'turn-failed': 'failed', 'undelivered-reply': 'undelivered' };

export const gistOfFinding = ({ error, code }: Finding): string | undefined =>
  knownError({ error, fault: FAULT_BY_CODE[code] })?.gist;
