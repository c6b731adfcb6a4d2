/* show_best KERNEL [SIZE [DEVICE]]: what a program would launch, as in: show_best saxpy N=1000000 */
#include <gputune/gputune.h>

#include <stdio.h>

int main(int argc, char** argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: show_best KERNEL [SIZE [DEVICE]]\n");
        return 2;
    }
    gputune_store* store = gputune_open(NULL);
    const gputune_config* best =
        gputune_lookup(store, argv[1], argc > 3 ? argv[3] : NULL, argc > 2 ? argv[2] : NULL, GPUTUNE_EXACT_ONLY);
    if (best != NULL) {
        printf("%s: %s (%s, %g ms)\n", argv[1], gputune_text(best, NULL, ""), gputune_match(best),
               gputune_time_ms(best));
    } else {
        printf("%s: falling back, because %s\n", argv[1], gputune_error());
    }
    printf("launching with blocks of %d\n", (int)gputune_int(best, "BLOCK", 256));
    gputune_close(store);
    return 0;
}
