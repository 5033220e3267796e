import * as z from 'zod';
import zhCN from 'zod/v4/locales/zh-CN.js';

// What zod says of a wrong value in the config, or in a message.
z.config(zhCN());
