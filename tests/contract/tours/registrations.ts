import type { Tour } from '../tour.ts';

export const tour: Tour = async () => {};
