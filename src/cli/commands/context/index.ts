import type { CommandSpec } from '../../command.ts';

export const CONTEXT_COMMANDS: CommandSpec[] = [];
