import type { CommandSpec } from '../../command.ts';

export const CONTROL_COMMANDS: CommandSpec[] = [];
