import type { Session } from '../model/session.ts';
import type { StandingPrompt } from '../model/standing-prompt.ts';
import type { Installation } from '../storage/installation.ts';
import { workspaceOf } from '../storage/workspace.ts';
import { systemSections } from './system-prompt.ts';
import { TOOL_SPECS } from './tools/tools.ts';

/** What the session's next turn would be given. It only reads. */
export const standingPromptOf = (installation: Installation, { agentId, key }: Session): StandingPrompt => ({
  sections: systemSections({ agentId, key, workspace: workspaceOf(installation, agentId) }),
  tools: TOOL_SPECS.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
});
