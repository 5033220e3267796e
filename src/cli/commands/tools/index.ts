import type { CommandSpec } from '../../command.ts';

export const TOOL_COMMANDS: CommandSpec[] = [];
