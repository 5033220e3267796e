import type { Account } from '../inspect/trace/account.ts';
import type { Finding, Unchecked } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { NEWER, NEWER_WORDS } from '../model/newer.ts';
import { counted } from '../model/numbers.ts';
import { isUnchecked, LAST_CHECKED_RELEASE } from '../model/release.ts';
import { STORE_ELSEWHERE } from '../model/source.ts';
import type { Installation } from '../storage/installation.ts';
import type { CheckedSession } from './checked-session.ts';

/** What an examination covered, and what it could not. An all-clear means no more than this. */
export interface Coverage {
  checked: string[];
  unchecked: Unchecked[];
}

interface Examined {
  installation: Installation;
  records: readonly CheckedSession[];
  findings: readonly Finding[];
  account: Account;
  memoryProblem?: string;
}

const UNREAD_CODES = [
  NEWER,
  STORE_ELSEWHERE,
  'corrupt-store',
  'corrupt-row',
  'unreadable-file',
  'unmigrated-store',
  'unused-store',
];
const MOST_UNREAD = 5;

const ARCHIVES: Unchecked = {
  what: t`archives, and what came before a reset`,
  why: t`The model no longer sees them. "clawscope search" reads them.`,
  isAlways: true,
};

function unread(findings: readonly Finding[]): Unchecked[] {
  const faults = findings.filter(
    ({ code, severity, sessionKey }) =>
      UNREAD_CODES.includes(code) && (code !== NEWER || severity !== 'info' || sessionKey),
  );
  const more = faults.length - MOST_UNREAD;
  return [
    ...faults.slice(0, MOST_UNREAD).map(({ code, sessionKey, file }) => ({
      what: sessionKey ?? (code === 'unused-store' ? t`a store that is not in use` : t`what is in ${file}`),
      why: code === NEWER ? t`Some of it is ${NEWER_WORDS}.` : t`See ${code}.`,
    })),
    ...(more > 0
      ? [{ what: `${counted(more, 'more session or file', 'more sessions or files')}`, why: t`See the findings.` }]
      : []),
  ];
}

function unknownSenders(records: readonly CheckedSession[]): Unchecked[] {
  const { length } = records.filter(({ untracedTurns }) => untracedTurns > 0);
  return length === 0
    ? []
    : [{ what: t`who shares ${counted(length, 'session')}`, why: t`No sender is recorded for some turns.` }];
}

export function coverageOf({ installation, records, findings, account, memoryProblem }: Examined): Coverage {
  const sessions = counted(records.length, 'session');
  const later: Unchecked[] = [];
  const config = installation.inputs.document.problems.some(({ severity }) => severity === 'error')
    ? [{ what: t`the settings`, why: t`The config cannot be read, so the defaults were assumed.` }]
    : [];
  const { release } = installation.detection;
  if (isUnchecked(release))
    later.push({
      what: t`what is new in OpenClaw ${release}`,
      why: t`clawscope was checked up to ${LAST_CHECKED_RELEASE}.`,
    });
  const checked = config.length > 0 ? [] : [t`the config`];
  if (!installation.can.readFiles) {
    const files = {
      what: t`damage in transcripts, who shares a session, memory and disk use`,
      why: t`The gateway's API does not serve them.`,
    };
    return {
      checked: [t`the rows and latest turns of ${sessions}`, ...checked, t`the end of the log`],
      unchecked: [...unread(findings), ...config, ...later, files, ...account.unchecked],
    };
  }
  return {
    checked: [
      sessions,
      ...checked,
      ...(memoryProblem ? [] : [t`memory files`]),
      t`disk use`,
      ...(account.records.isRead ? ['queues'] : []),
    ],
    unchecked: [
      ...unread(findings),
      ...config,
      ...later,
      ...account.unchecked,
      ...(memoryProblem ? [{ what: t`memory files`, why: memoryProblem }] : []),
      ...unknownSenders(records),
      ARCHIVES,
    ],
  };
}
