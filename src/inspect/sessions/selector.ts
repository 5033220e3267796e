import { BadInput } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { bySession } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { SELECTOR_TERMS, SESSION_KINDS, type Session } from '../../model/session.ts';
import { parseDuration } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { failureOfRow } from '../../rules/lifecycle.ts';
import type { Installation } from '../../storage/installation.ts';
import { answersTo, originSender, type SessionSenders } from '../routes/senders.ts';
import { fullnessOf } from './summary.ts';

const FAILURES = ['turn-failed', 'poisoned-session'];

/** What the doctor knows. Without it, the terms go by the rows alone. */
export interface Examined {
  findings: readonly Finding[];
  sessionSenders: readonly SessionSenders[];
}

interface Facts {
  installation: Installation;
  now: number;
  findingsOf(session: Session): readonly Finding[];
  sendersOf(session: Session): SessionSenders['senders'];
}

interface Term {
  holds(session: Session, facts: Facts): boolean;
  needsDoctor?: boolean;
}

interface Selector {
  terms: Term[];
  /** What is no term. A filter looks for these as text. */
  words: string[];
}

const plain = (text: string): string => fold(text.normalize('NFKC'));
const writtenBy = (wanted: string): Term => ({
  needsDoctor: true,
  holds(session, { sendersOf }) {
    return [...sendersOf(session), originSender(session)].some((sender) => sender && answersTo(sender, wanted));
  },
});

/** A figure that is not known is neither over nor under anything. */
function comparing(
  sign: string,
  limit: number | undefined,
  figure: (session: Session, facts: Facts) => number,
): Term | undefined {
  if (limit === undefined) return undefined;
  return {
    holds: (session, facts) => (sign === '>' ? figure(session, facts) > limit : figure(session, facts) < limit),
  };
}

function termOf(word: string): Term | undefined {
  const [, name = word, sign = '', value = ''] = /^([a-z]+)([:<>])(.+)$/s.exec(word) ?? [];
  switch (name + sign.replace('<', '>')) {
    case 'failed':
      return {
        needsDoctor: true,
        holds: (session, { findingsOf }) =>
          failureOfRow(session.row) !== undefined || findingsOf(session).some(({ code }) => FAILURES.includes(code)),
      };
    case 'flagged':
      return {
        needsDoctor: true,
        holds: (session, { findingsOf }) => findingsOf(session).some(({ severity }) => severity !== 'info'),
      };
    case 'kind:':
      return SESSION_KINDS.some((kind) => kind === value)
        ? { holds: ({ key, row }) => kindOf(key, row) === value }
        : undefined;
    case 'agent:':
      // With a second colon it is the start of a key.
      return value.includes(':') ? undefined : { holds: ({ agentId }) => fold(agentId) === value };
    case 'from:':
      return value === '' ? undefined : writtenBy(value);
    case 'context>': {
      const limit = /^\d+(\.\d+)?%?$/.test(value) ? Number.parseFloat(value) : undefined;
      return comparing(
        sign,
        limit,
        (session, { installation }) => 100 * (fullnessOf(installation, session) ?? Number.NaN),
      );
    }
    case 'idle>':
      return comparing(
        sign,
        /\d$/.test(value) ? undefined : parseDuration(value),
        ({ row }, { now }) => now - (row.updatedAt ?? Number.NaN),
      );
    default:
      return undefined;
  }
}

/** Quotes keep the words of a name together: `from:"Alice Chen"`. */
export function parseSelector(text: string): Selector {
  const written = text.match(/(?:"[^"]*"|\S)+/g) ?? [];
  const parsed = written.map((word) => ({ word, term: termOf(plain(word).replaceAll('"', '')) }));
  return {
    terms: parsed.flatMap(({ term }) => term ?? []),
    words: parsed.flatMap(({ word, term }) => (term ? [] : word)),
  };
}

/** For `--where`, where a slip must select nothing, and not everything. */
export function parseWhere(text: string): Selector {
  const selector = parseSelector(text);
  const [unknown] = selector.words;
  if (unknown === undefined && selector.terms.length > 0) return selector;
  const hint = t`The terms are ${SELECTOR_TERMS}. K is ${SESSION_KINDS.join(', ')}.`;
  throw new BadInput(
    'bad-selector',
    unknown === undefined ? t`--where is empty.` : t`--where does not know "${unknown}".`,
    hint,
  );
}

export const needsDoctor = ({ terms }: Selector): boolean => terms.some((term) => term.needsDoctor);

/** The sessions of which every term holds. */
export function selectSessions(
  installation: Installation,
  selector: Selector,
  now: number,
  examined?: Examined,
): readonly Session[] {
  const { sessions } = installation;
  if (selector.terms.length === 0) return sessions;
  const known = needsDoctor(selector) ? examined : undefined;
  const findings = bySession(known?.findings ?? []);
  const senders = new Map(known?.sessionSenders.map(({ session, senders }) => [session.store + session.key, senders]));
  const facts: Facts = {
    installation,
    now,
    findingsOf: ({ key }) => findings.get(key) ?? [],
    sendersOf: ({ store, key }) => senders.get(store + key) ?? [],
  };
  return sessions.filter((session) => selector.terms.every((term) => term.holds(session, facts)));
}
