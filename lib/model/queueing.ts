/** How long `room` takes to fill when more comes in than goes out. With the rates swapped, how long a backlog takes to drain. */
export const fillSeconds = (room: number, coming: number, going: number): number => room / (coming - going);
