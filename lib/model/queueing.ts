/**
 * Returns how long `room` takes to fill when more comes in than goes out. With the rates swapped, it returns how long a
 * backlog takes to drain.
 */
export const fillSeconds = (room: number, inRate: number, outRate: number): number => room / (inRate - outRate);
