import type { DmScope } from '../../config/schema.ts';
import type { ProfileName } from '../../model/release.ts';

interface RoutingRules {
  /** The word in the key of an isolated direct chat. */
  directWord: 'dm' | 'direct';
  /** `session.dmScope` where it is not set. */
  dmScope: DmScope;
  /** Ids that differ only in case are two people. */
  idsKeepCase: boolean;
  honoursMainKey: boolean;
  /** What `scope: "global"` merges. */
  globalScope: 'everything' | 'main' | 'nothing';
  /** A linked identity gets one session under every isolating `dmScope`. */
  linksCrossChannels: boolean;
  /** `all`: every thread has its own session. Otherwise only those of the channels OpenClaw knows. */
  threads: 'all' | 'known' | 'known-but-slack-dms';
  wildcardPeers: boolean;
  /** Signal group ids and Matrix room ids keep their case. */
  keepsRoomCase: boolean;
  /** `list`: the first agent is the fallback. `entries`: with several agents there may be no default. */
  roster: 'list' | 'entries';
}

interface ResetRules {
  /** Whether a session resets daily when nothing is configured. */
  dailyByDefault: boolean;
  /** For mode `idle` without `idleMinutes`. */
  defaultIdleMinutes?: number;
  /** `updatedAt` moves with every write; `interaction` means `sessionStartedAt` and `lastInteractionAt`. */
  clocks: 'updatedAt' | 'interaction';
  /** After a skipped hour, yesterday's reset is at `atHour` or at the wall time that today's resolved to. */
  yesterday: 'atHour' | 'wallTime';
  /** A reset adds an entry to the transcript, and starts no new one. */
  staysInTranscript?: boolean;
  /** A daily or idle reset keeps up to this many of the latest user and assistant messages. */
  carriesOver?: number;
}

interface SendRules {
  /** Reads channel and chat type from the shape of the key, and denies a key that fits two shapes. */
  parsesKeyShapes: boolean;
  rowChannel: 'channel' | 'delivery';
}

export interface SessionRules {
  routing: RoutingRules;
  reset: ResetRules;
  send: SendRules;
  /** `tree`: `leaf` entries and side appends steer the tip, and an entry without `parentId` hangs from it. */
  tip: 'lastLine' | 'tree';
}

const march: SessionRules = {
  routing: {
    directWord: 'direct',
    dmScope: 'main',
    idsKeepCase: false,
    honoursMainKey: false,
    globalScope: 'nothing',
    linksCrossChannels: false,
    threads: 'known',
    wildcardPeers: false,
    keepsRoomCase: false,
    roster: 'list',
  },
  reset: { dailyByDefault: true, defaultIdleMinutes: 60, clocks: 'updatedAt', yesterday: 'wallTime' },
  send: { parsesKeyShapes: false, rowChannel: 'channel' },
  tip: 'lastLine',
};

const july: SessionRules = {
  routing: {
    ...march.routing,
    globalScope: 'main',
    threads: 'known-but-slack-dms',
    wildcardPeers: true,
    keepsRoomCase: true,
  },
  reset: { dailyByDefault: true, clocks: 'interaction', yesterday: 'wallTime' },
  send: { parsesKeyShapes: true, rowChannel: 'channel' },
  tip: 'tree',
};

const september: SessionRules = {
  routing: { ...july.routing, roster: 'entries' },
  reset: { dailyByDefault: false, clocks: 'interaction', yesterday: 'atHour', staysInTranscript: true, carriesOver: 6 },
  send: { parsesKeyShapes: true, rowChannel: 'delivery' },
  tip: 'tree',
};

const native: SessionRules = {
  ...march,
  routing: {
    ...march.routing,
    directWord: 'dm',
    dmScope: 'per-channel-peer',
    idsKeepCase: true,
    honoursMainKey: true,
    globalScope: 'everything',
    linksCrossChannels: true,
    threads: 'all',
  },
  reset: { ...march.reset, clocks: 'interaction' },
};

export const SESSION_RULES: Record<ProfileName, SessionRules> = {
  native,
  '2026.3': march,
  '2026.5': july,
  '2026.6': july,
  '2026.7': july,
  '2026.8': september,
  '2026.9': september,
};
