# shellcheck shell=bash disable=SC2016
# Computed values and C types, on a kernel with every feature and on one with none.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

list 'arithmetic '{plus_107,product_700,difference_m93,shifted_m3,masked_4,quotient_m1,remainder_2} \
	'arithmetic '{less_1,wrapped_44,top_15,least_7,most_100,negated_m100,loaded_m1,third_33} \
	'arithmetic plus_107:'{u8,x,symbol,string} 'narrow '{third,quarter} \
	'readable packet->'{port,address,urgent,phase,signed_bits,whole,low,label,note,inner,next,done} \
	'readable packet->'{port:u16,address:x,phase:u8,signed_bits:u,'label[1]',done:symstr,'next->next->note'} |
	both traced
for index in traced plain; do
	both $index <<'END'
arithmetic $params
addresses $params
addresses member
addresses member->right
addresses *member
addresses symbol->phase symbol->note
addresses *symbol
addresses function
addresses text
addresses text:string text[1]
by_value pair
by_value pair.left
by_value pair.right
computes $vars
computes numbers[1] numbers:s32[3]
readable $params
readable *packet
readable packet->next->phase packet->note:string
readable text:ustring
readable table sample.label endless
readable sample
readable flag:char
readable packet:symstr
readable $arg1
readable @jiffies
readable%return packet->port
run%return $retval
END
done
