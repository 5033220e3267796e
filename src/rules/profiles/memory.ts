import type { ProfileName } from '../../model/release.ts';

/** What a session can learn from outside its own transcript. */
export interface MemoryRules {
  /** The workspace files in a system prompt, in order. */
  files: readonly string[];
  /** Where these are set, such sessions get no other file. */
  subagentFiles?: readonly string[];
  cronFiles?: readonly string[];
  roomsGetMemory: boolean;
  /** The defaults of `bootstrapMaxChars` and `bootstrapTotalMaxChars`. */
  maxChars: number;
  totalMaxChars: number;
  /** A limit that no setting raises. */
  userFileMaxChars?: number;
  /** Each note in `memory/` is marked with its session, and goes into that session's prompt alone. */
  hasOwnedNotes: boolean;
  /** `tools.sessions.visibility` where it is not set. */
  sessionTools: 'tree' | 'agent' | 'all';
}

const PERSONA = ['AGENTS.md', 'SOUL.md', 'TOOLS.md', 'IDENTITY.md', 'USER.md'];

const march: MemoryRules = {
  files: [...PERSONA, 'HEARTBEAT.md', 'BOOTSTRAP.md', 'MEMORY.md'],
  subagentFiles: PERSONA,
  cronFiles: PERSONA,
  roomsGetMemory: true,
  maxChars: 20_000,
  totalMaxChars: 150_000,
  hasOwnedNotes: false,
  sessionTools: 'tree',
};

const june: MemoryRules = { ...march, subagentFiles: ['AGENTS.md', 'TOOLS.md'], totalMaxChars: 60_000 };

const WITHOUT_TOOLS = PERSONA.filter((name) => name !== 'TOOLS.md');

const august: MemoryRules = {
  ...june,
  files: [...WITHOUT_TOOLS, 'BOOTSTRAP.md', 'MEMORY.md'],
  subagentFiles: ['AGENTS.md'],
  cronFiles: WITHOUT_TOOLS,
  roomsGetMemory: false,
  userFileMaxChars: 4000,
  sessionTools: 'agent',
};

export const MEMORY_RULES: Record<ProfileName, MemoryRules> = {
  native: {
    files: [...WITHOUT_TOOLS, 'MEMORY.md'],
    roomsGetMemory: true,
    maxChars: 20_000,
    totalMaxChars: Infinity,
    hasOwnedNotes: true,
    sessionTools: 'tree',
  },
  '2026.3': march,
  '2026.5': june,
  '2026.6': june,
  '2026.7': june,
  '2026.8': august,
  '2026.9': { ...august, sessionTools: 'all' },
};
